package io.github.hotaru.hotaru.executor;

import java.util.List;
import java.util.Map;

/**
 * Where an executor stands.
 *
 * @param running whether it has started, and has not begun to shut down
 * @param connected the gateways with which it has a session
 * @param unreachable the other gateways, each with the cause
 * @param load how many attempts run, wait or are on hold
 * @param undeclaredJobs how many of its jobs Hotaru has yet to confirm
 * @param failure what ended the executor, or empty
 */
public record ExecutorStatus(
        boolean running, List<String> connected, Map<String, String> unreachable, int load, int undeclaredJobs, String failure) {
}
