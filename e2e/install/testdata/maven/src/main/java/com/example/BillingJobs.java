package com.example;

import io.github.hotaru.hotaru.executor.Execution;
import io.github.hotaru.hotaru.spring.HotaruJob;
import java.time.ZonedDateTime;
import org.springframework.stereotype.Component;

@Component
public class BillingJobs {
    @HotaruJob(name = "Daily bills", cron = "0 0 2 * * *", zoneId = "Asia/Shanghai")
    public void billingHandler(Execution execution) {
        bill(execution.scheduledAt(), execution.idempotencyKey());
    }

    private void bill(ZonedDateTime slot, String key) {
        System.out.println("billed " + slot.minusDays(1).toLocalDate() + " under " + key);
    }
}
