package io.github.hotaru.hotaru.executor;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jobs that Hotaru has yet to confirm. They go a frame at a time, on one session at a time. The instance's lock guards it. */
final class Declaration {
    /** Leaves a frame room for escaping. */
    static final int MAX_BYTES = 128 << 10;
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    private static final long RETRY = TimeUnit.SECONDS.toNanos(2);
    private static final Pattern POSITION = Pattern.compile("jobs\\[(\\d{1,6})]\\.");

    private final Instance instance;
    private final List<Job> jobs;
    /** The session whose answer is awaited. It was sent as many jobs as {@code sent} says. */
    private Session awaitedSession;
    private int sent;
    private long notBefore = System.nanoTime();

    Declaration(Instance instance, List<Job> jobs) {
        this.instance = instance;
        this.jobs = new ArrayList<>(jobs);
    }

    static int sizeOf(Job job) {
        return job.toJson().getBytes(StandardCharsets.UTF_8).length;
    }

    int remaining() {
        return jobs.size();
    }

    /** Sends the next jobs, unless some are under way. */
    void declare(Session session) {
        if (jobs.isEmpty() || instance.isOpen(awaitedSession) || instance.isDraining() || instance.hasFailed()
                || System.nanoTime() - notBefore < 0) {
            return;
        }
        Frame frame = new Frame("DECLARE_JOBS").flag("update", instance.settings().updateJobs());
        int size = 0;
        for (sent = 0; sent < jobs.size() && size < MAX_BYTES; sent++) {
            frame.put("job." + sent, jobs.get(sent).toJson());
            size += sizeOf(jobs.get(sent));
        }
        awaitedSession = session;
        session.send(frame);
    }

    void handleDeclared(Session session, Frame answer) {
        if (awaitedSession != session) {
            return;
        }
        awaitedSession = null;
        String cause = answer.get(Frame.ERROR);
        if (cause.isEmpty()) {
            for (int i = 0; i < sent; i++) {
                logOutcome(jobs.get(i).idOrEmpty(), answer.get("outcome." + i), answer.get("warning." + i));
            }
            jobs.subList(0, sent).clear();
            instance.signalIfReady();
            declare(session);
        } else if (answer.is("retry")) {
            notBefore = System.nanoTime() + RETRY;
            LOG.warn("Cannot declare jobs yet: {}", cause);
        } else {
            instance.fail("declare jobs: " + nameJobs(cause));
        }
    }

    private static void logOutcome(String job, String outcome, String warning) {
        if ("kept".equals(outcome)) {
            LOG.info("Job {} differs in Hotaru, and stays as it is there", job);
        } else if (!"unchanged".equals(outcome)) {
            LOG.info("Job {} is {}", job, outcome);
        }
        if (!warning.isEmpty()) {
            LOG.warn("Job {}: {}", job, warning);
        }
    }

    /** Puts names in place of the positions by which Hotaru refers to bad jobs. */
    private String nameJobs(String cause) {
        return POSITION.matcher(cause).replaceAll(path -> {
            int position = Integer.parseInt(path.group(1));
            return Matcher.quoteReplacement(position < sent ? jobs.get(position).label() + ": " : path.group());
        });
    }
}
