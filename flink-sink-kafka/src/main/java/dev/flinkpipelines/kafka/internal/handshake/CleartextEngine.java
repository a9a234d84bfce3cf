package dev.flinkpipelines.kafka.internal.handshake;

import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;

/** An engine for connections without TLS: it has nothing to negotiate, and copies the bytes. */
final class CleartextEngine extends ForwardingEngine {
  private boolean begun;

  /** Takes an unused engine, for its buffer sizes and for keeping track of being closed. */
  CleartextEngine(SSLEngine unused) {
    super(unused);
  }

  @Override
  public void beginHandshake() {}

  @Override
  public HandshakeStatus getHandshakeStatus() {
    return begun ? HandshakeStatus.NOT_HANDSHAKING : HandshakeStatus.NEED_UNWRAP;
  }

  @Override
  public SSLEngineResult wrap(ByteBuffer[] sources, int offset, int length, ByteBuffer target) {
    return isOutboundDone()
        ? new SSLEngineResult(Status.CLOSED, HandshakeStatus.NOT_HANDSHAKING, 0, 0)
        : copy(sources[offset], target);
  }

  @Override
  public SSLEngineResult unwrap(ByteBuffer source, ByteBuffer[] targets, int offset, int length) {
    if (!begun) {
      begun = true;
      return new SSLEngineResult(Status.OK, HandshakeStatus.FINISHED, 0, 0);
    }
    return copy(source, targets[offset]);
  }

  /** A full target is no overflow here: the client drains it after each call that succeeds. */
  private static SSLEngineResult copy(ByteBuffer source, ByteBuffer target) {
    int count = Math.min(source.remaining(), target.remaining());
    target.put(source.slice(source.position(), count));
    source.position(source.position() + count);
    return new SSLEngineResult(Status.OK, HandshakeStatus.NOT_HANDSHAKING, count, count);
  }
}
