import Jama.Matrix;

/** Multiplies, inverts and decomposes matrices with Jama. */
public class Matrices extends Workload {
    long run() {
        int size = 150;
        Matrix matrix = new Matrix(size, size);
        for (int row = 0; row < size; row++) {
            for (int column = 0; column < size; column++) matrix.set(row, column, random(2000) / 1000.0 - 1);
        }
        Matrix symmetric = matrix.times(matrix.transpose());
        double sum = matrix.inverse().normF() + matrix.qr().getQ().trace() + matrix.svd().norm2();
        sum += symmetric.eig().getRealEigenvalues()[0] + symmetric.chol().getL().trace();
        return Math.round(sum * 1000);
    }

    public static void main(String[] args) throws java.io.IOException {
        new Matrices().serve();
    }
}
