package peer;

import com.xxl.job.core.biz.model.ReturnT;
import com.xxl.job.core.executor.XxlJobExecutor;
import com.xxl.job.core.handler.IJobHandler;
import com.xxl.job.core.log.XxlJobLogger;
import java.util.function.Function;

/** An executor on XXL-JOB 2.2, whose handlers return their result. Its arguments are name, centres, token, port and log folder. */
public final class Main {
  private Main() {}

  private static void offer(String name, Function<String, ReturnT<String>> work) {
    XxlJobExecutor.registJobHandler(name, new IJobHandler() {
      @Override
      public ReturnT<String> execute(String parameter) {
        return work.apply(parameter);
      }
    });
  }

  public static void main(String[] args) throws Exception {
    offer("echo", parameter -> {
      XxlJobLogger.log("echo [{}]", parameter);
      return ReturnT.SUCCESS;
    });
    offer("fail", parameter -> new ReturnT<>(ReturnT.FAIL_CODE, "账本 is closed"));

    XxlJobExecutor executor = new XxlJobExecutor();
    executor.setAppname(args[0]);
    executor.setAdminAddresses(args[1]);
    executor.setAccessToken(args[2]);
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[3]));
    executor.setLogPath(args[4]);
    executor.start();
    Thread.currentThread().join();
  }
}
