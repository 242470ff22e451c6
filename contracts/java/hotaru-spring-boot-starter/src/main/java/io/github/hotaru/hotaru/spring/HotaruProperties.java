package io.github.hotaru.hotaru.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The executor's properties.
 *
 * @param enabled Whether to run the executor.
 * @param name Name of the application, which is what a job's executor refers to. Required.
 * @param gateways Addresses of the form host:port, all of which are dialled. Defaults to HOTARU_GATEWAYS, or else 127.0.0.1:9700.
 * @param key Integration key. Defaults to HOTARU_INTEGRATION_KEY.
 * @param sslBundle Name of the SSL bundle with which to dial. Without one, connections are plain TCP.
 * @param instance Name of this process that people see. Defaults to host-pid.
 * @param labels Labels by which a job can select this instance.
 * @param concurrency How many handlers run at once.
 * @param queue How many attempts may wait for their turn, those on hold included. More are refused.
 * @param drainTimeout How long handlers get to finish at shutdown before they are interrupted.
 * @param updateJobs Whether declared jobs replace those that Hotaru has, operators' edits included.
 * @param startupTimeout How long the application's start waits for Hotaru to take its jobs.
 */
@ConfigurationProperties("hotaru.executor")
public record HotaruProperties(
        @DefaultValue("true") boolean enabled,
        String name,
        @DefaultValue List<String> gateways,
        String key,
        String sslBundle,
        String instance,
        @DefaultValue Map<String, String> labels,
        @DefaultValue("64") int concurrency,
        @DefaultValue("100000") int queue,
        @DefaultValue("25s") Duration drainTimeout,
        @DefaultValue("false") boolean updateJobs,
        @DefaultValue("10s") Duration startupTimeout) {

    /** Leaves out the key. */
    @Override
    public String toString() {
        return "HotaruProperties[name=" + name + ", gateways=" + gateways + "]";
    }
}
