package gate;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Collections and streams. */
public class Ranking extends Program {
    final Random random = new Random(1);
    final List<String> titles = new ArrayList<>();
    final Map<String, Integer> recent = new LinkedHashMap<>(16, 0.75f, true);

    public Ranking() {
        for (int i = 0; i < 1000; i++) titles.add(Long.toString(random.nextLong() >>> 20, 36));
    }

    long round(int size) {
        return sort() + overlap() + planted(size) + join() + touch() + window();
    }

    long sort() {
        List<String> copy = new ArrayList<>(titles);
        Collections.shuffle(copy, random);
        Collections.sort(copy);
        return copy.get(0).length();
    }

    long overlap() {
        Set<String> some = new HashSet<>(titles);
        some.retainAll(new HashSet<>(titles.subList(200, 900)));
        return some.size();
    }

    long planted(int size) {
        TreeSet<Long> best = new TreeSet<>();
        for (int i = 0; i < size * 4; i++) {
            best.add(random.nextLong());
            if (best.size() > 20) best.pollFirst();
        }
        return best.size();
    }

    long join() {
        return titles.stream().map(String::toUpperCase).distinct().collect(Collectors.joining(",")).length();
    }

    long touch() {
        for (int i = 0; i < 3000; i++) recent.merge(titles.get(random.nextInt(titles.size())), 1, Integer::sum);
        return recent.size();
    }

    long window() {
        Deque<String> last = new ArrayDeque<>();
        long repeats = 0;
        for (String title : titles) {
            if (last.contains(title)) repeats++;
            last.add(title);
            if (last.size() > 10) last.poll();
        }
        return repeats;
    }
}
