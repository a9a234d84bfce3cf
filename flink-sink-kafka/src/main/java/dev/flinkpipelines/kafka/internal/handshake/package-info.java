/**
 * Opens connections with a handshake that Event Hubs understands.
 *
 * <p>A Kafka client opens with the newest ApiVersions request that it knows, and expects a broker
 * that knows less to say so. Event Hubs resets the connection on version 4 and later instead. The
 * client has no setting for the version, and the TLS engine is the one plug-in that sees its
 * requests, so the request is rewritten there. Everything else is negotiated as usual.
 */
@NullMarked
package dev.flinkpipelines.kafka.internal.handshake;

import org.jspecify.annotations.NullMarked;
