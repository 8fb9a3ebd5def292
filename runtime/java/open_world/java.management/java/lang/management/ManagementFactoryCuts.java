package java.lang.management;

import java.util.List;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import sun.management.ManagementFactoryHelper;

/** The JDK's standard beans, without the providers of HotSpot's own. The heap shows no pools or collectors. */
final class ManagementFactoryCuts {
    private static final class Platform {
        /** It holds only what the program registers. */
        static final MBeanServer SERVER = MBeanServerFactory.createMBeanServer();
    }

    static void initializer() {}
    static MBeanServer getPlatformMBeanServer() { return Platform.SERVER; }
    static ClassLoadingMXBean getClassLoadingMXBean() { return ManagementFactoryHelper.getClassLoadingMXBean(); }
    static ThreadMXBean getThreadMXBean() { return ManagementFactoryHelper.getThreadMXBean(); }
    static RuntimeMXBean getRuntimeMXBean() { return ManagementFactoryHelper.getRuntimeMXBean(); }
    static MemoryMXBean getMemoryMXBean() { return ManagementFactoryHelper.getMemoryMXBean(); }
    static OperatingSystemMXBean getOperatingSystemMXBean() { return ManagementFactoryHelper.getOperatingSystemMXBean(); }
    static CompilationMXBean getCompilationMXBean() { return null; }
    static List<MemoryPoolMXBean> getMemoryPoolMXBeans() { return List.of(); }
    static List<MemoryManagerMXBean> getMemoryManagerMXBeans() { return List.of(); }
    static List<GarbageCollectorMXBean> getGarbageCollectorMXBeans() { return List.of(); }
}
