package io.github.hotaru.hotaru.spring;

import io.github.hotaru.hotaru.executor.Job;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Turns one annotation into a job's document. Hotaru validates the values. */
final class JobReader {
    private final HotaruJob annotation;
    private final UnaryOperator<String> placeholders;
    private Job job = new Job();

    JobReader(HotaruJob annotation, UnaryOperator<String> placeholders) {
        this.annotation = annotation;
        this.placeholders = placeholders;
    }

    /** Throws IllegalArgumentException for the mistakes that can be found without Hotaru. */
    Job read(String handler) {
        String key = placeholders.apply(annotation.key());
        job = job.id(key.isEmpty() ? handler : handler + ":" + key);
        text("id", annotation.id());
        text("name", annotation.name());
        text("group", annotation.groupId());
        text("owner", annotation.owner());
        text("runbook", annotation.runbook());
        pairs("labels", "labels", annotation.labels());
        pairs("params", "parameters", annotation.parameters());
        list("secretParams", annotation.secretParameters());
        list("then.success", annotation.onSuccess());
        list("then.failure", annotation.onFailure());
        text("alerts.deadline", annotation.alertDeadline());
        list("alerts.channels", annotation.alertChannels());
        setIf(annotation.alertMute(), "alerts.mute", true);
        text("retention", annotation.retention());
        setIf(annotation.startPaused(), "startPaused", true);
        readSchedule();
        readDispatch();
        readPolicies();
        return job;
    }

    private void readSchedule() {
        String cron = placeholders.apply(annotation.cron());
        if (!"-".equals(cron)) {
            readCron(cron);
        } else if (Stream.of(annotation.every(), annotation.delay(), annotation.at()).map(placeholders).allMatch(String::isEmpty)) {
            return; // The zone and the rest have no schedule left to describe.
        }
        text("schedule.zone", annotation.zoneId());
        text("schedule.every", annotation.every());
        text("schedule.delay", annotation.delay());
        text("schedule.at", annotation.at());
        text("schedule.start", annotation.start());
        text("schedule.end", annotation.end());
        text("schedule.calendar", annotation.calendar());
        text("schedule.spread", annotation.spread());
    }

    private void readCron(String cron) {
        if (cron.isEmpty() && !annotation.cron().isEmpty()) {
            throw new IllegalArgumentException("cron " + annotation.cron() + " is empty; \"-\" means no cron");
        }
        if (!cron.isEmpty() && placeholders.apply(annotation.zoneId()).isEmpty()) {
            throw new IllegalArgumentException("cron needs a zoneId, such as UTC or Asia/Shanghai");
        }
        text("schedule.cron", annotation.cron());
        text("schedule.dialect", annotation.dialect());
        text("schedule.dst", annotation.dst());
    }

    private void readDispatch() {
        text("dispatch.mode", annotation.dispatchMode());
        pairs("dispatch.selector", "selector", annotation.selector());
        text("dispatch.route", annotation.route());
        setIf(!annotation.routingKey().isEmpty(), "dispatch.key", annotation.routingKey());
        number("dispatch.items", annotation.items());
        pairs("dispatch.itemParams", "itemParameters", annotation.itemParameters());
        text("dispatch.allocation", annotation.allocation());
        number("dispatch.perInstance", annotation.perInstance());
        text("dispatch.complete", annotation.complete());
    }

    private void readPolicies() {
        text("misfire.policy", annotation.misfire());
        text("misfire.grace", annotation.misfireGrace());
        number("misfire.limit", annotation.misfireLimit());
        text("overlap.policy", annotation.overlap());
        number("overlap.limit", annotation.overlapLimit());
        number("retry.attempts", annotation.retryAttempts());
        text("retry.backoff", annotation.retryBackoff());
        number("retry.factor", annotation.retryFactor());
        text("retry.maxBackoff", annotation.retryMaxBackoff());
        text("retry.scope", annotation.retryScope());
        text("onLost", annotation.onLost());
        text("lostAfter", annotation.lostAfter());
        text("startWithin", annotation.startWithin());
        text("timeout", annotation.timeout());
    }

    private void setIf(boolean given, String path, Object value) {
        if (given) {
            job = job.with(path, value);
        }
    }

    private void text(String path, String value) {
        String resolved = placeholders.apply(value);
        setIf(!resolved.isEmpty(), path, resolved);
    }

    private void number(String path, Number value) {
        setIf(value.doubleValue() != 0, path, value);
    }

    private void list(String path, String[] values) {
        List<String> resolved = Arrays.stream(values).map(placeholders).filter(value -> !value.isEmpty()).toList();
        setIf(!resolved.isEmpty(), path, resolved);
    }

    private void pairs(String path, String attribute, String[] entries) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String entry : entries) {
            String[] parts = placeholders.apply(entry).split("=", 2);
            // An error quotes the entry as it is written, since it may resolve to a secret.
            if (parts.length < 2 || parts[0].isBlank()) {
                throw new IllegalArgumentException(attribute + ": \"" + entry + "\" is not of the form name=value");
            }
            if (pairs.put(parts[0].strip(), parts[1]) != null) {
                throw new IllegalArgumentException(attribute + ": \"" + entry + "\" repeats a name");
            }
        }
        setIf(!pairs.isEmpty(), path, pairs);
    }
}
