package dev.flinkpipelines.benchmarks;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Forwards a loopback port, and adds a time to each round trip as a distance would. */
final class DelayProxy implements AutoCloseable {
  private final ServerSocket server;

  DelayProxy(int port, int target, Duration roundTrip) throws IOException {
    server = new ServerSocket(port, 50, InetAddress.getLoopbackAddress());
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          try {
            while (true) {
              Socket client = server.accept();
              var upstream = new Socket(InetAddress.getLoopbackAddress(), target);
              forward(client, upstream, Duration.ZERO);
              // Replies are small, so delaying those alone takes no memory.
              forward(upstream, client, roundTrip);
            }
          } catch (IOException closed) {
            // The benchmark is over.
          }
        });
  }

  private static void forward(Socket from, Socket to, Duration delay) throws IOException {
    to.setTcpNoDelay(true);
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          try (from;
              to;
              ExecutorService line = Executors.newSingleThreadExecutor()) {
            byte[] buffer = new byte[1 << 18];
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
              if (delay.isZero()) {
                to.getOutputStream().write(buffer, 0, count);
              } else {
                byte[] bytes = Arrays.copyOf(buffer, count);
                long due = System.nanoTime() + delay.toNanos();
                var _ =
                    line.submit(() -> {
                      Thread.sleep(Duration.ofNanos(due - System.nanoTime()));
                      to.getOutputStream().write(bytes);
                      return bytes;
                    });
              }
            }
          } catch (IOException ended) {
            // The other direction has ended the connection.
          }
        });
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
