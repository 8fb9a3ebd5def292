/** Short-lived trees, beside one that lives long and keeps changing. */
public class Trees extends Workload {
    static final class Node {
        Node left, right;

        Node(Node left, Node right) {
            this.left = left;
            this.right = right;
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    static Node grow(int depth) {
        return depth == 0 ? new Node(null, null) : new Node(grow(depth - 1), grow(depth - 1));
    }

    long run() {
        Node old = grow(17);
        long sum = 0;
        for (int round = 0; round < 4000; round++) {
            sum += grow(4 + round % 8).size();
            Node node = old;
            for (int depth = 0; depth < 10; depth++) node = random(2) == 0 ? node.left : node.right;
            node.left = grow(6);
        }
        return sum + old.size();
    }

    public static void main(String[] args) throws java.io.IOException {
        new Trees().serve();
    }
}
