import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.inject.*;
import com.google.inject.matcher.Matchers;
import com.google.inject.name.*;
import java.util.*;
import org.apache.commons.lang3.builder.*;
import org.mozilla.javascript.Context;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;

/** Debian's jars that lean on reflection, or generate classes. The arguments pick the uses. */
public class Frameworks {
    public static class Bean {
        public int count = 1;
        public List<Double> weights = new ArrayList<>();
        public Thread.State state = Thread.State.NEW;
    }

    public record Shelf(@JsonProperty("Size") int size, Map<String, Bean> beans) {}

    @Singleton
    public static class Greeter {
        @Inject @Named("who") String who;

        public String greet() { return "hello " + who; }
    }

    static class Wiring extends AbstractModule {
        protected void configure() {
            bindConstant().annotatedWith(Names.named("who")).to("world");
            bindInterceptor(Matchers.any(), Matchers.any(), call -> call.proceed() + "!");
        }
    }

    @CommandLine.Command(name = "sum", mixinStandardHelpOptions = true)
    static class Sum implements Runnable {
        @CommandLine.Option(names = "-n", description = "How many") int count;
        @CommandLine.Parameters List<Long> numbers;

        public void run() { System.out.println(count + " " + numbers); }
    }

    static Object json() throws Exception {
        ObjectMapper mapper = new ObjectMapper();
        return mapper.writeValueAsString(mapper.readValue("{\"Size\": 3, \"beans\": {\"k\": {\"weights\": [1]}}}", Shelf.class));
    }

    static Object compiledScript() {
        Context context = Context.enter();
        context.setOptimizationLevel(9);
        return context.evaluateString(context.initStandardObjects(), """
            function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }
            java.util.Arrays.asList(fib(15)).forEach(function (n) { java.lang.System.out.println(n) })
            new JavaAdapter(java.util.Random, {nextInt: function () { return 4 }}).nextInt()""", "script", 1, null);
    }

    public static void main(String[] uses) throws Exception {
        for (String use : uses) {
            System.out.println(switch (use) {
                case "builders" -> ToStringBuilder.reflectionToString(new Bean(), ToStringStyle.SHORT_PREFIX_STYLE);
                case "jackson" -> json();
                case "guice" -> Guice.createInjector(new Wiring()).getInstance(Greeter.class).greet();
                case "yaml" -> new Yaml().dump(new Yaml().loadAs("{weights: [1.5, 2.0], state: BLOCKED}", Bean.class));
                case "picocli" -> new CommandLine(new Sum()).execute("-n", "3", "4") + new CommandLine(new Sum()).execute("--help");
                case "bsh" -> new bsh.Interpreter().eval("class P { int twice(int x) { return 2 * x; } } new P().twice(Math.max(1, 2))");
                case "rhino" -> compiledScript();
                default -> throw new IllegalArgumentException(use);
            });
        }
    }
}
