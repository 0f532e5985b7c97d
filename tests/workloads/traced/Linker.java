package workloads.traced;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.stream.Stream;

/** Has the JVM verify every class of a program, whether it runs or not. */
class Linker {
    /** Links the classes under a package, in the jar or the JDK's module that holds `member`. */
    static void linkAll(Class<?> member, String folder) throws Exception {
        URI place = member.getProtectionDomain().getCodeSource().getLocation().toURI();
        boolean isModule = place.getScheme().equals("jrt");
        FileSystem files = isModule
                ? FileSystems.getFileSystem(URI.create("jrt:/"))
                : FileSystems.newFileSystem(Paths.get(place), (ClassLoader) null);
        Path root = files.getPath(isModule ? "/modules" + place.getPath() : "/");
        System.out.println("linked " + link(root, folder, member.getClassLoader()));
    }

    private static long link(Path root, String folder, ClassLoader loader) throws IOException {
        try (Stream<Path> paths = Files.walk(root.resolve(folder))) {
            return paths.map(path -> root.relativize(path).toString()).filter(name -> name.endsWith(".class")).filter(name -> {
                try {
                    Class.forName(name.substring(0, name.length() - 6).replace('/', '.'), false, loader).getDeclaredMethods();
                    return true;
                } catch (ClassNotFoundException | NoClassDefFoundError lacksOptionalLibrary) {
                    return false;
                }
            }).count();
        }
    }
}
