package io.github.hotaru.hotaru.executor;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A job's document, as docs/reference/jobs.md describes it. Hotaru checks it. Each method returns a changed copy. */
public final class Job {
    /** The values by their dotted paths. */
    private final Map<String, Object> fields;
    private final String origin;

    /** Makes a job that runs only when it is triggered. */
    public Job() {
        this(Map.of(), "");
    }

    private Job(Map<String, Object> fields, String origin) {
        this.fields = fields;
        this.origin = origin;
    }

    public Job id(String id) {
        return with("id", id);
    }

    public Job cron(String expression, String zone) {
        return with("schedule.cron", expression).with("schedule.zone", zone);
    }

    public Job every(Duration rate) {
        return with("schedule.every", rate);
    }

    public Job params(Map<String, String> values) {
        return with("params", values);
    }

    /** Sets how long the attempt of a frozen or cut-off instance counts as running. The default is 5 minutes. */
    public Job lostAfter(Duration silence) {
        return with("lostAfter", silence);
    }

    /**
     * Sets any field by its path, such as {@code retry.attempts}. The value is text, a number,
     * a boolean, a Duration, or a List or Map of those.
     */
    public Job with(String path, Object value) {
        Json.write(value); // A wrong type is reported where it was given.
        for (String other : fields.keySet()) {
            if (other.startsWith(path + ".") || path.startsWith(other + ".")) {
                throw new IllegalArgumentException("the job's " + path + " overlaps its " + other);
            }
        }
        Map<String, Object> changed = new TreeMap<>(fields);
        changed.put(path, value);
        return new Job(changed, origin);
    }

    /** Says where the job is declared, for the message if Hotaru refuses it. It is not sent. */
    public Job declaredAt(String place) {
        return new Job(fields, place);
    }

    /** Returns the document as JSON. */
    public String toJson() {
        return Json.write(under(""));
    }

    String idOrEmpty() {
        return fields.getOrDefault("id", "").toString();
    }

    /** Names the job in an error. */
    String label() {
        return "job \"" + idOrEmpty() + "\"" + (origin.isEmpty() ? "" : " of " + origin);
    }

    private Map<String, Object> under(String prefix) {
        Map<String, Object> object = new TreeMap<>();
        fields.forEach((path, value) -> {
            if (path.startsWith(prefix)) {
                List<String> rest = List.of(path.substring(prefix.length()).split("\\.", 2));
                object.computeIfAbsent(rest.get(0), name -> rest.size() == 1 ? value : under(prefix + name + "."));
            }
        });
        return object;
    }
}
