package io.github.hotaru.hotaru.executor;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/** Describes an executor. Only the name is required. {@link HotaruExecutor#start()} reports what is wrong. */
public final class ExecutorConfig {
    private final String name;
    private List<String> gateways = List.of();
    private String key;
    private SSLContext tls;
    private SSLParameters tlsParameters;
    private String instance;
    private Map<String, String> labels = Map.of();
    private int concurrency = 64;
    private int queue = 100_000;
    private Duration drainTimeout = Duration.ofSeconds(25);
    private boolean updateJobs;
    private HandlerWrapper wrapper = (execution, handler) -> handler.handle(execution);

    /** Takes the application's name, which is what a job's executor refers to. */
    public ExecutorConfig(String name) {
        this.name = name;
    }

    /** Sets the host:port addresses, all of which are dialled. The default is HOTARU_GATEWAYS, or else 127.0.0.1:9700. */
    public ExecutorConfig gateways(String... addresses) {
        gateways = List.of(addresses);
        return this;
    }

    /** Sets the integration key. The default is HOTARU_INTEGRATION_KEY. */
    public ExecutorConfig key(String integrationKey) {
        key = integrationKey;
        return this;
    }

    /** Uses TLS, and always verifies the gateway's host. Give the context a key manager for mutual TLS. */
    public ExecutorConfig tls(SSLContext context) {
        return tls(context, new SSLParameters());
    }

    /** Uses TLS with the protocols and cipher suites of the parameters, where they have any. */
    public ExecutorConfig tls(SSLContext context, SSLParameters parameters) {
        tls = Objects.requireNonNull(context, "context");
        tlsParameters = new SSLParameters(parameters.getCipherSuites(), parameters.getProtocols());
        tlsParameters.setEndpointIdentificationAlgorithm("HTTPS");
        return this;
    }

    /** Sets the name that people see. The default is host-pid. */
    public ExecutorConfig instance(String id) {
        instance = id;
        return this;
    }

    /** Sets the labels by which a job can select the instance. */
    public ExecutorConfig labels(Map<String, String> values) {
        labels = Map.copyOf(values);
        return this;
    }

    /** Sets how many handlers run at once, each on a thread. The default is 64. */
    public ExecutorConfig concurrency(int handlers) {
        concurrency = handlers;
        return this;
    }

    /**
     * Sets how many attempts may wait for their turn, those on hold included. More are refused, as they are once those
     * that wait have 64 Mi characters of parameters, scripts and checkpoints. The default is 100,000; 0 or less means none.
     */
    public ExecutorConfig queue(int attempts) {
        queue = attempts;
        return this;
    }

    /** Sets how long handlers get to finish at shutdown before they are stopped. The default is 25 s. */
    public ExecutorConfig drainTimeout(Duration timeout) {
        drainTimeout = Objects.requireNonNull(timeout, "timeout");
        return this;
    }

    /** Makes the declared jobs replace those that Hotaru has. A pause is kept either way. */
    public ExecutorConfig updateJobs(boolean update) {
        updateJobs = update;
        return this;
    }

    public ExecutorConfig wrap(HandlerWrapper around) {
        wrapper = Objects.requireNonNull(around, "around");
        return this;
    }

    /** Fills in the defaults, and adds what is wrong to errors. */
    Settings resolve(UnaryOperator<String> environment, List<String> errors) {
        String secret = firstOf(key, environment.apply("HOTARU_INTEGRATION_KEY")).strip();
        if (firstOf(name).isEmpty()) {
            errors.add("the executor has no name");
        }
        if (secret.isEmpty()) {
            errors.add("there is no integration key; configure one or set HOTARU_INTEGRATION_KEY");
        }
        if (concurrency < 1) {
            errors.add("concurrency is " + concurrency + "; it must be positive");
        }
        if (drainTimeout.isNegative()) {
            errors.add("the drain timeout is " + drainTimeout + "; it cannot be negative");
        }
        String id = firstOf(instance).isEmpty() ? host() + "-" + ProcessHandle.current().pid() : instance;
        return new Settings(firstOf(name), addresses(environment, errors), secret, tls, tlsParameters, id, labels,
                concurrency, Math.max(queue, 0), drainTimeout, updateJobs, wrapper);
    }

    private List<Address> addresses(UnaryOperator<String> environment, List<String> errors) {
        String list = firstOf(String.join(",", gateways), environment.apply("HOTARU_GATEWAYS"), "127.0.0.1:9700");
        List<String> texts = Arrays.stream(list.split("[, ]")).filter(text -> !text.isEmpty()).sorted().distinct().toList();
        if (texts.isEmpty()) {
            errors.add("the list of gateways names none");
        }
        List<Address> addresses = new ArrayList<>();
        for (String text : texts) {
            Address.parse(text).ifPresentOrElse(addresses::add, () -> errors.add("gateway \"" + text + "\" is not of the form host:port"));
        }
        return addresses;
    }

    private static String firstOf(String... values) {
        return Stream.of(values).filter(value -> value != null && !value.isBlank()).findFirst().orElse("");
    }

    private static String host() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return firstOf(System.getenv("HOSTNAME"), "java"); // It only helps people to tell instances apart.
        }
    }
}
