CREATE TABLE xxl_job_group AS SELECT 1 AS id, 'invoices' AS app_name, 'Invoices' AS title, 0 AS address_type, '' AS address_list;
CREATE TABLE xxl_job_info AS SELECT
	1 AS id, 1 AS job_group, 'Reconcile' AS job_desc, 'Ada' AS author, 'ops@example.com' AS alarm_email, '' AS child_jobid,
	1 AS trigger_status, 'CRON' AS schedule_type, '0 0 9 ? * 2' AS schedule_conf, 'DO_NOTHING' AS misfire_strategy,
	'reconcile' AS executor_handler, '' AS executor_param, 'ROUND' AS executor_route_strategy, 'DISCARD_LATER' AS executor_block_strategy,
	0 AS executor_timeout, 0 AS executor_fail_retry_count, 'BEAN' AS glue_type, '' AS glue_source;
