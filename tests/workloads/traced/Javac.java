package workloads.traced;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.File;
import java.nio.file.Files;
import java.util.Arrays;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles the files that it is given, and prints javac's own count of its steps and a hash of each class. */
public class Javac implements TaskListener {
    public static void main(String[] sources) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        Linker.linkAll(compiler.getClass(), "com/sun/tools/javac");
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        File output = Files.createTempDirectory(new File(".").toPath(), "classes").toFile();
        JavacTask task = (JavacTask) compiler.getTask(
                null, files, null, Arrays.asList("-proc:none", "-d", output.getPath()), null, files.getJavaFileObjects(sources));
        task.setTaskListener(new Javac());
        System.out.println(task.call());
        File[] classes = new File(output, "workloads/traced").listFiles();
        Arrays.sort(classes);
        for (File file : classes) System.out.println(file.getName() + " " + Arrays.hashCode(Files.readAllBytes(file.toPath())));
        Tally.print();
    }

    public void started(TaskEvent event) {
        if (event.getKind() == TaskEvent.Kind.PARSE) Tally.add("com.sun.tools.javac.parser.JavacParser.parseCompilationUnit", 1);
        if (event.getKind() == TaskEvent.Kind.GENERATE) Tally.add("com.sun.tools.javac.jvm.Gen.genClass", 1);
    }

    public void finished(TaskEvent event) {}
}
