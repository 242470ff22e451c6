package io.github.hotaru.hotaru.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method a handler, and declares a job that runs it. The method returns void, and takes nothing or an Execution.
 *
 * <p>The job is created if Hotaru does not have it. An attribute that is left out takes Hotaru's default. Placeholders
 * resolve in text, and durations are written 90s, PT5M or 7d.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(HotaruJob.List.class)
public @interface HotaruJob {
    /** The job's id. The default is the handler's name, followed by a colon and the key if there is one. */
    String id() default "";

    /** Tells the jobs of one method apart. */
    String key() default "";

    /** The handler's name. The default is of the form com.example.BillingJobs#billingHandler. */
    String handler() default "";

    /** With false, the handler is offered and no job is created. */
    boolean declare() default true;

    /** A title for people. */
    String name() default "";

    /** The unit that roles are scoped by. */
    String groupId() default "";

    /** Who to ask about the job. */
    String owner() default "";

    /** What to do when it fails, or a link to that. */
    String runbook() default "";

    /** Each is name=value. */
    String[] labels() default {};

    /** Needs a zoneId. Six fields are read as Spring reads them. "-" means no cron. */
    String cron() default "";

    /** An IANA name or a fixed offset. */
    String zoneId() default "";

    /** A fixed rate, such as 5m. */
    String every() default "";

    /** A fixed delay after the end of the last execution. */
    String delay() default "";

    /** One time, in RFC 3339. */
    String at() default "";

    /** The cron's: spring, quartz or unix. */
    String dialect() default "";

    /** The daylight-saving rule: once or wall. */
    String dst() default "";

    /** No slot is earlier. */
    String start() default "";

    /** No slot is later. */
    String end() default "";

    /** The name of a calendar, whose excluded days have no slots. */
    String calendar() default "";

    /** Each slot fires late by an offset below this. */
    String spread() default "";

    /** Each is name=value. */
    String[] parameters() default {};

    /** The names of the parameters whose values only the handler may see. */
    String[] secretParameters() default {};

    /** What becomes of missed slots: fire-once, skip or catch-up. */
    String misfire() default "";

    /** How late a slot may be before it is missed. */
    String misfireGrace() default "";

    /** How many missed slots catch-up runs. */
    int misfireLimit() default 0;

    /** While an execution is unfinished: skip, allow, queue or replace. */
    String overlap() default "";

    /** How many executions may queue. */
    int overlapLimit() default 0;

    /** One of unicast, broadcast and sharding. */
    String dispatchMode() default "";

    /** Labels that an instance must have. Each is name=value. */
    String[] selector() default {};

    /** How unicast chooses an instance, such as round-robin or least-busy. */
    String route() default "";

    /** What consistent-hash hashes. Here ${name} stands for a parameter, and is no placeholder. */
    String routingKey() default "";

    /** For sharding: how many items an execution has. */
    int items() default 0;

    /** Each is number=value, for an item from 0. */
    String[] itemParameters() default {};

    /** For sharding: contiguous, average, rotating or dynamic. */
    String allocation() default "";

    /** For dynamic: how many items one instance works on at once. */
    int perInstance() default 0;

    /** Which items must succeed: all, any or quorum. */
    String complete() default "";

    /** Counts the first. */
    int retryAttempts() default 0;

    /** The first wait before a retry. */
    String retryBackoff() default "";

    /** Each wait is this many times the last. */
    double retryFactor() default 0;

    /** The longest wait. */
    String retryMaxBackoff() default "";

    /** Which items run again: failed or all. */
    String retryScope() default "";

    /** What follows an attempt whose outcome is unknown: retry, failover or fail. */
    String onLost() default "";

    /** How long the attempt of a frozen or cut-off instance counts as running. */
    String lostAfter() default "";

    /** How long to wait for an instance. */
    String startWithin() default "";

    /** How long one attempt may run. */
    String timeout() default "";

    /** The ids of the jobs that follow a success. */
    String[] onSuccess() default {};

    /** The ids of the jobs that follow a failure. */
    String[] onFailure() default {};

    /** When each slot must have succeeded: a time of day, or a duration after the slot. */
    String alertDeadline() default "";

    /** Further channels to tell. */
    String[] alertChannels() default {};

    /** Tell no channel. */
    boolean alertMute() default false;

    /** How long its executions and logs are kept. */
    String retention() default "";

    /** The job is created paused. */
    boolean startPaused() default false;

    /** Holds the annotation where it repeats. */
    @Documented
    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @interface List {
        HotaruJob[] value();
    }
}
