package sun.management;

final class VMManagementImplCuts {
    static String getVersion0() { return "4.0"; }
    static void initOptionalSupportFields() {}
    static boolean isCurrentThreadCpuTimeSupported(VMManagementImpl vm) { return true; }
    static boolean isOtherThreadCpuTimeSupported(VMManagementImpl vm) { return true; }
    static boolean isThreadCpuTimeEnabled(VMManagementImpl vm) { return true; }
    static boolean isThreadAllocatedMemoryEnabled(VMManagementImpl vm) { return false; }
    static boolean getVerboseGC(VMManagementImpl vm) { return false; }
    static String[] getVmArguments0(VMManagementImpl vm) { return new String[0]; }
    static int getProcessId(VMManagementImpl vm) { return (int) ProcessHandle.current().pid(); }
    static int getAvailableProcessors(VMManagementImpl vm) { return Runtime.getRuntime().availableProcessors(); }
    static long getStartupTime(VMManagementImpl vm) { return System.currentTimeMillis() - getUptime0(vm); }
    static long getUptime0(VMManagementImpl vm) { return (System.nanoTime() - VM.startTime) / 1_000_000; }
    static int getLiveThreadCount(VMManagementImpl vm) { return Thread.getAllThreads().length; }

    static int getDaemonThreadCount(VMManagementImpl vm) {
        int count = 0;
        for (Thread thread : Thread.getAllThreads()) if (thread.isDaemon()) count++;
        return count;
    }
}
