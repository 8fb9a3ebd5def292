import java.util.*;

/** Cuts text into words, counts and sorts them, and builds a report. */
public class Strings extends Workload {
    long run() {
        String text = new String(text(1_000_000));
        Map<String, int[]> counts = new HashMap<>();
        StringBuilder reversed = new StringBuilder();
        for (int start = 0, end; (end = text.indexOf(' ', start)) >= 0; start = end + 1) {
            String word = text.substring(start, end);
            counts.computeIfAbsent(word, key -> new int[1])[0]++;
            for (int i = word.length() - 1; i >= 0; i--) reversed.append(word.charAt(i));
        }
        List<String> words = new ArrayList<>(counts.keySet());
        Collections.sort(words);
        long sum = reversed.toString().hashCode();
        for (int round = 0; round < 40; round++) {
            for (String word : words) {
                String line = word.toUpperCase() + ": " + counts.get(word)[0] * round;
                sum += Integer.parseInt(line.substring(line.lastIndexOf(' ') + 1)) + line.hashCode();
            }
        }
        return sum;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Strings().serve();
    }
}
