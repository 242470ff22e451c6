package com.example;

import io.github.hotaru.hotaru.spring.HotaruJob;
import org.springframework.stereotype.Component;

/** The method of docs/migration/scheduled.md. */
@Component
public class MovedJobs {
    @HotaruJob(id = "billing.daily", cron = "0 0 2 * * *", zoneId = "Asia/Shanghai", timeout = "30m", startPaused = true)
    public void generateBills() {
        // The body stays as it was.
    }
}
