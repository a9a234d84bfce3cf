package dev.flinkpipelines.kafka.internal.producer;

import java.io.IOException;
import java.io.StreamTokenizer;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@code sasl.jaas.config} before the client does, whose message for a broken one can quote
 * a part of the password.
 */
final class JaasLine {
  private JaasLine() {}

  /** Returns the login module, if the line reads {@code module flag key=value ...;}. */
  static Optional<String> loginModule(String line) {
    var tokens = new StreamTokenizer(new StringReader(line));
    tokens.slashSlashComments(true);
    tokens.slashStarComments(true);
    "-_$".chars().forEach(character -> tokens.wordChars(character, character));
    String module = next(tokens);
    if (module == null
        || !String.valueOf(next(tokens)).matches("(?i)required|requisite|sufficient|optional")) {
      return Optional.empty();
    }
    while (next(tokens) != null) {
      if (!isNext(tokens, '=') || next(tokens) == null) {
        return Optional.empty();
      }
    }
    return tokens.ttype == ';' && isNext(tokens, StreamTokenizer.TT_EOF)
        ? Optional.of(module)
        : Optional.empty();
  }

  private static boolean isNext(StreamTokenizer tokens, int type) {
    return next(tokens) == null && tokens.ttype == type;
  }

  /** Returns the next token's text, if it is a word or is in quotes. */
  private static @Nullable String next(StreamTokenizer tokens) {
    try {
      tokens.nextToken();
      return tokens.sval;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
