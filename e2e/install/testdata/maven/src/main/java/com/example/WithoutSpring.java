package com.example;

import io.github.hotaru.hotaru.executor.ExecutorConfig;
import io.github.hotaru.hotaru.executor.HotaruExecutor;
import io.github.hotaru.hotaru.executor.Job;

/** The lines of docs/guides/java.md that use no Spring. They are only compiled. */
class WithoutSpring {
    void run() throws Exception {
        var billing = new HotaruExecutor(new ExecutorConfig("billing"));
        billing.handle("generateBills", execution -> execution.log().info("billing for {}", execution.scheduledAt()))
                .declare("daily", new Job().cron("0 0 2 * * *", "Asia/Shanghai").with("retry.attempts", 3));
        billing.run();
    }
}
