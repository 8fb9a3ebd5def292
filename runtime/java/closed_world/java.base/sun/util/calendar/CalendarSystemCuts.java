package sun.util.calendar;

/** The two calendars of {@code Date}. The JDK finds others by reflection. */
final class CalendarSystemCuts {
    static CalendarSystem forName(String name) {
        return name.equals("julian") ? new JulianCalendar() : name.equals("gregorian") ? CalendarSystem.getGregorianCalendar() : null;
    }
}
