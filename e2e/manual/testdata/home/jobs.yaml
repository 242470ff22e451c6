defaults: &daily
  group: billing
  handler: generateBills
  labels: {db: orders}
  schedule: {cron: "0 0 2 * * *", zone: Asia/Shanghai}

jobs:
  - {<<: *daily, id: billing.daily, executor: billing-executor}
  - {<<: *daily, id: "billing.generateBills:daily", executor: billing}
