import java.util.ArrayList;
import java.util.List;

/** Traces rays with immutable vectors, most of which die at once. */
public class Rays extends Workload {
    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }
        Vector minus(Vector other) { return plus(other.times(-1)); }
        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }
        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }
        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    interface Shape {
        double distance(Vector origin, Vector direction);
        Vector normal(Vector point);
    }

    record Sphere(Vector centre, double radius) implements Shape {
        public double distance(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double along = offset.dot(direction), square = radius * radius - offset.dot(offset) + along * along;
            return square < 0 ? -1 : along - Math.sqrt(square);
        }

        public Vector normal(Vector point) { return point.minus(centre).unit(); }
    }

    record Floor(double height) implements Shape {
        public double distance(Vector origin, Vector direction) { return (height - origin.y) / direction.y; }
        public Vector normal(Vector point) { return new Vector(0, 1, 0); }
    }

    final List<Shape> scene = new ArrayList<>();

    double trace(Vector origin, Vector direction, int bounces) {
        Shape nearest = null;
        double least = 1e9;
        for (Shape shape : scene) {
            double distance = shape.distance(origin, direction);
            if (distance > 1e-6 && distance < least) {
                least = distance;
                nearest = shape;
            }
        }
        if (nearest == null || bounces == 0) return Math.max(direction.y, 0);
        Vector point = origin.plus(direction.times(least)), normal = nearest.normal(point);
        return 0.1 + 0.8 * trace(point, direction.minus(normal.times(2 * direction.dot(normal))), bounces - 1);
    }

    long run() {
        scene.clear();
        scene.add(new Floor(-6));
        for (int i = 0; i < 20; i++) scene.add(new Sphere(new Vector(random(12) - 6, random(12) - 6, 12 + random(8)), 1.5));
        double light = 0;
        for (int y = -150; y < 150; y++) {
            for (int x = -150; x < 150; x++) light += trace(new Vector(0, 0, 0), new Vector(x, y + 0.5, 300).unit(), 4);
        }
        return Math.round(light);
    }

    public static void main(String[] args) throws java.io.IOException {
        new Rays().serve();
    }
}
