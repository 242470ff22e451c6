package io.github.hotaru.hotaru.spring;

import io.github.hotaru.hotaru.executor.ExecutorConfig;
import io.github.hotaru.hotaru.executor.HandlerWrapper;
import io.github.hotaru.hotaru.executor.HotaruException;
import javax.net.ssl.SSLParameters;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.StringUtils;

/** Runs the application's {@link HotaruJob} methods. */
@AutoConfiguration
@ConditionalOnProperty(name = "hotaru.executor.enabled", matchIfMissing = true)
@EnableConfigurationProperties(HotaruProperties.class)
public final class HotaruAutoConfiguration {
    private static final String HEALTH_ENABLED = "${management.health.hotaru.enabled:${management.health.defaults.enabled:true}}";

    @Bean
    HotaruLifecycle hotaruLifecycle(HotaruProperties properties, ConfigurableListableBeanFactory beans, ApplicationContext context,
            ObjectProvider<SslBundles> bundles, ObjectProvider<HandlerWrapper> wrappers) {
        if (!StringUtils.hasText(properties.name())) {
            throw new HotaruException("hotaru.executor.name is not set; set it, or hotaru.executor.enabled=false");
        }
        requireResolved("name", properties.name());
        requireResolved("key", properties.key());
        ExecutorConfig config = new ExecutorConfig(properties.name()).gateways(properties.gateways().toArray(String[]::new))
                .key(properties.key()).instance(properties.instance()).labels(properties.labels()).concurrency(properties.concurrency())
                .queue(properties.queue()).drainTimeout(properties.drainTimeout()).updateJobs(properties.updateJobs());
        if (StringUtils.hasText(properties.sslBundle())) {
            SslBundle bundle = bundles.getObject().getBundle(properties.sslBundle());
            config.tls(bundle.createSslContext(),
                    new SSLParameters(bundle.getOptions().getCiphers(), bundle.getOptions().getEnabledProtocols()));
        }
        wrappers.orderedStream().reduce(HotaruAutoConfiguration::nest).ifPresent(config::wrap);
        var scanner = new JobScanner(beans, context.getEnvironment()::resolveRequiredPlaceholders);
        return new HotaruLifecycle(context, config, scanner, properties.startupTimeout());
    }

    /** Boot leaves a placeholder that it cannot resolve as it is written. */
    private static void requireResolved(String property, String value) {
        if (value != null && value.contains("${")) {
            throw new HotaruException("hotaru.executor." + property + " is a placeholder that has no value");
        }
    }

    private static HandlerWrapper nest(HandlerWrapper outer, HandlerWrapper inner) {
        return (execution, handler) -> outer.around(execution, same -> inner.around(same, handler));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnExpression(HEALTH_ENABLED)
    static final class Boot3Health {
        @Bean
        org.springframework.boot.actuate.health.HealthIndicator hotaruHealthIndicator(HotaruLifecycle lifecycle) {
            return () -> {
                HotaruHealth health = HotaruHealth.of(lifecycle.status());
                return org.springframework.boot.actuate.health.Health.status(health.code()).withDetails(health.details()).build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    @ConditionalOnExpression(HEALTH_ENABLED)
    static final class Boot4Health {
        @Bean
        org.springframework.boot.health.contributor.HealthIndicator hotaruHealthIndicator(HotaruLifecycle lifecycle) {
            return () -> {
                HotaruHealth health = HotaruHealth.of(lifecycle.status());
                return org.springframework.boot.health.contributor.Health.status(health.code()).withDetails(health.details()).build();
            };
        }
    }
}
