package dev.flinkpipelines.e2e;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ServerSocketFactory;
import org.apache.flink.util.IOUtils;

/** Forwards a loopback port, misbehaving as the network in front of Event Hubs has been seen to. */
final class TcpProxy implements AutoCloseable {
  private static final int API_VERSIONS = 18;

  /** A connection that was quiet for longer swallows all that is sent, without being closed. */
  volatile Duration dropsIdleAfter = Duration.ofDays(1);

  volatile boolean resetsApiVersions4;
  final AtomicInteger open = new AtomicInteger();
  final AtomicInteger misdeeds = new AtomicInteger();

  private final ServerSocket server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  TcpProxy(int port, int target) throws IOException {
    this(ServerSocketFactory.getDefault(), port, target);
  }

  TcpProxy(ServerSocketFactory listener, int port, int target) throws IOException {
    server = listener.createServerSocket(port, 50, InetAddress.getLoopbackAddress());
    threads.execute(() -> {
      try {
        while (true) {
          Socket client = server.accept();
          var upstream = new Socket(InetAddress.getLoopbackAddress(), target);
          sockets.addAll(List.of(client, upstream));
          var lastActive = new AtomicLong(System.nanoTime());
          threads.execute(() -> pump(client, upstream, lastActive, true));
          threads.execute(() -> pump(upstream, client, lastActive, false));
        }
      } catch (IOException closed) {
        threads.shutdown();
      }
    });
  }

  private void pump(Socket from, Socket to, AtomicLong lastActive, boolean isRequest) {
    open.incrementAndGet();
    try (from;
        to) {
      byte[] bytes = new byte[1 << 16];
      for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
        ByteBuffer header = ByteBuffer.wrap(bytes);
        // A client may send the size apart from the rest of the request.
        int at = count >= 8 && header.getInt(0) == count - 4 ? 4 : 0;
        if (isRequest
            && resetsApiVersions4
            && count > 4
            && header.getShort(at) == API_VERSIONS
            && header.getShort(at + 2) >= 4) {
          misdeeds.incrementAndGet();
          from.setSoLinger(true, 0);
          return;
        } else if (System.nanoTime() - lastActive.get() > dropsIdleAfter.toNanos()) {
          misdeeds.incrementAndGet();
        } else {
          lastActive.set(System.nanoTime());
          to.getOutputStream().write(bytes, 0, count);
        }
      }
    } catch (IOException e) {
      // The other direction has ended the connection.
    } finally {
      open.decrementAndGet();
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    sockets.forEach(IOUtils::closeQuietly);
  }
}
