/** Successive over-relaxation on a grid, in which each point waits for its left neighbour. */
public class Relaxation extends Workload {
    static void relax(double[][] grid, double omega, int sweeps) {
        int lastRow = grid.length - 1, lastColumn = grid[0].length - 1;
        double share = omega / 4, kept = 1 - omega;
        for (int sweep = 0; sweep < sweeps; sweep++) {
            for (int i = 1; i < lastRow; i++) {
                double[] above = grid[i - 1], row = grid[i], below = grid[i + 1];
                for (int j = 1; j < lastColumn; j++) {
                    row[j] = share * (above[j] + below[j] + row[j - 1] + row[j + 1]) + kept * row[j];
                }
            }
        }
    }

    long run() {
        double[][] grid = new double[100][100];
        for (double[] row : grid) {
            for (int j = 0; j < row.length; j++) row[j] = random(1000);
        }
        for (int round = 0; round < 100; round++) relax(grid, 1.25, 10);
        return Math.round(grid[30][60] * 1000);
    }

    public static void main(String[] args) throws java.io.IOException {
        new Relaxation().serve();
    }
}
