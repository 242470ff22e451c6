package io.github.hotaru.hotaru.spring;

import io.github.hotaru.hotaru.executor.HotaruException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a mistake as a message and not as a stack. */
final class HotaruFailureAnalyzer extends AbstractFailureAnalyzer<HotaruException> {
    @Override
    protected FailureAnalysis analyze(Throwable rootFailure, HotaruException cause) {
        return new FailureAnalysis(cause.getMessage(),
                "Correct the @HotaruJob annotation, or the properties under hotaru.executor.", cause);
    }
}
