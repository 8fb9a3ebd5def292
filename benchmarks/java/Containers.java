import java.util.*;

/** Hash maps, trees, lists and queues of boxed numbers, with iterators and lambdas. */
public class Containers extends Workload {
    record Step(int node, int cost) {}

    long shortestPaths(int size) {
        Map<Integer, List<Step>> edges = new HashMap<>();
        for (int i = 0; i < 4 * size; i++) {
            edges.computeIfAbsent(random(size), node -> new ArrayList<>()).add(new Step(random(size), 1 + random(50)));
        }
        PriorityQueue<Step> queue = new PriorityQueue<>((a, b) -> Integer.compare(a.cost, b.cost));
        Set<Integer> done = new HashSet<>();
        long sum = 0;
        for (queue.add(new Step(1, 0)); !queue.isEmpty(); ) {
            Step step = queue.poll();
            if (!done.add(step.node) || !edges.containsKey(step.node)) continue;
            sum += step.cost;
            for (Step edge : edges.get(step.node)) queue.add(new Step(edge.node, step.cost + edge.cost));
        }
        return sum;
    }

    long histogram(int size) {
        TreeMap<Integer, Integer> counts = new TreeMap<>();
        ArrayDeque<Integer> window = new ArrayDeque<>();
        for (int i = 0; i < size; i++) {
            window.addLast(random(500));
            counts.merge(window.peekLast(), 1, Integer::sum);
            if (window.size() > 300) counts.merge(window.pollFirst(), -1, Integer::sum);
        }
        List<Integer> sorted = new ArrayList<>(window);
        Collections.sort(sorted);
        long sum = sorted.get(100);
        for (Map.Entry<Integer, Integer> entry : counts.entrySet()) sum += entry.getKey() * entry.getValue();
        return sum;
    }

    long run() {
        long sum = 0;
        for (int round = 0; round < 20; round++) sum += shortestPaths(3000) + histogram(10_000);
        return sum;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Containers().serve();
    }
}
