package dev.flinkpipelines.kafka.internal.handshake;

import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/**
 * Sends ApiVersions requests as version 3, and all others as they are. The reply has the same
 * fields in versions 3 to 5, so the client reads it as its own.
 */
final class RewritingEngine extends ForwardingEngine {
  private static final short API_VERSIONS = 18;
  private static final short VERSION = 3;

  // A request starts with its size, API key, version, correlation id and client id.
  private static final int KEY_AT = 4;
  private static final int VERSION_AT = 6;
  private static final int CLIENT_ID_AT = 12;

  /** The bytes of the current request that are yet to be sent. */
  private long unsent;

  RewritingEngine(SSLEngine engine) {
    super(engine);
  }

  /** The client hands over one buffer at a time, and starts each request in a new one. */
  @Override
  public SSLEngineResult wrap(ByteBuffer[] sources, int offset, int length, ByteBuffer target)
      throws SSLException {
    ByteBuffer source = sources[offset];
    if (unsent == 0 && source.hasRemaining()) {
      ByteBuffer request = source.slice();
      int size = Integer.BYTES + request.getInt(0);
      if (size == request.limit()
          && size > CLIENT_ID_AT
          && request.getShort(KEY_AT) == API_VERSIONS
          && request.getShort(VERSION_AT) > VERSION) {
        // It fits in one TLS record, so it is taken whole or not at all.
        SSLEngineResult result = super.wrap(new ByteBuffer[] {rewrite(request)}, 0, 1, target);
        int consumed = result.bytesConsumed() == 0 ? 0 : size;
        source.position(source.position() + consumed);
        return new SSLEngineResult(
            result.getStatus(), result.getHandshakeStatus(), consumed, result.bytesProduced());
      }
      unsent = size;
    }
    SSLEngineResult result = super.wrap(sources, offset, length, target);
    unsent -= result.bytesConsumed();
    return result;
  }

  /** Keeps the header and the software's name and version, which is all that version 3 has. */
  private static ByteBuffer rewrite(ByteBuffer request) {
    // No client id has the length -1. After it comes the header's count of tagged fields, 0.
    int end = CLIENT_ID_AT + Short.BYTES + Math.max(0, request.getShort(CLIENT_ID_AT)) + 1;
    // The two strings are short, so each starts with one byte: its length plus one.
    end += request.get(end);
    end += request.get(end);
    return ByteBuffer.allocate(end + 1)
        .put(request.limit(end))
        .put((byte) 0)
        .putInt(0, end + 1 - Integer.BYTES)
        .putShort(VERSION_AT, VERSION)
        .flip();
  }
}
