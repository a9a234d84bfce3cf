package dev.flinkpipelines.internal.expression;

import dev.flinkpipelines.failure.PipelineException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The words, names, numbers, strings and signs of an expression, and a position among them. */
final class Tokens {
  private static final int MAX_TOKENS = 10_000;
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<SPACE>[\\s\\p{Z}]++|--[^\\n]*+|/\\*.*?\\*/)
          |(?<NUMBER>(?:\\d++\\.?+\\d*+|\\.\\d++)(?:E[+-]?\\d++)?+(?:BD|[LSYDF])?+(?!\\w))
          |(?<WORD>[\\p{L}\\w]++)
          |(?<NAME>`(?:[^`]++|``)*+`)
          |(?<STRING>'(?:[^'\\\\]++|\\\\.|'')*+'|"(?:[^"\\\\]++|\\\\.|"")*+")
          |(?<SIGN><=>|<>|<=|>=|!=|==|\\|\\||::|.)
          """
              .replace("\n", ""),
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\(?:u(\\p{XDigit}{4})|U(\\p{XDigit}{8})|([01][0-7]{2})|(.))|''|\"\"", Pattern.DOTALL);

  enum Kind {
    SPACE,
    NUMBER,
    WORD,
    NAME,
    STRING,
    SIGN,
    END
  }

  /** The text of a name or a string is without its quotes and escapes. */
  record Token(Kind kind, String text) {}

  private final List<Token> tokens = new ArrayList<>();
  private int next;

  Tokens(String sql) {
    for (Matcher match = TOKEN.matcher(sql); match.find(); ) {
      String text = match.group();
      Kind kind =
          Stream.of(Kind.values())
              .filter(candidate -> match.group(candidate.name()) != null)
              .findFirst()
              .orElseThrow();
      switch (kind) {
        case SPACE -> {}
        case NAME ->
            tokens.add(new Token(kind, text.substring(1, text.length() - 1).replace("``", "`")));
        case STRING -> tokens.add(new Token(kind, unescape(text)));
        default -> tokens.add(new Token(kind, text));
      }
      if (tokens.size() > MAX_TOKENS) {
        throw Expression.unsupported("has more than " + MAX_TOKENS + " parts");
      }
    }
  }

  private static String unescape(String quoted) {
    String quote = quoted.substring(0, 1);
    return ESCAPE
        .matcher(quoted.substring(1, quoted.length() - 1))
        .replaceAll(escape ->
            Matcher.quoteReplacement(
                escape.group().equals(quote + quote) ? quote : unescape(escape)));
  }

  private static String unescape(MatchResult escape) {
    for (int group = 1; group <= 3; group++) {
      if (escape.group(group) != null) {
        return Character.toString(Integer.parseInt(escape.group(group), group == 3 ? 8 : 16));
      }
    }
    return switch (escape.group()) {
      case "\\0" -> "\0";
      case "\\b" -> "\b";
      case "\\n" -> "\n";
      case "\\r" -> "\r";
      case "\\t" -> "\t";
      case "\\Z" -> "\u001A";
      // The first two stay escaped for LIKE.
      case "\\%", "\\_", "''", "\"\"" -> escape.group();
      default -> escape.group(4);
    };
  }

  Token peek(int ahead) {
    return next + ahead < tokens.size() ? tokens.get(next + ahead) : new Token(Kind.END, "");
  }

  Token take() {
    Token token = peek(0);
    next++;
    return token;
  }

  /** Takes the next token, which must be of a kind, and returns its text. */
  String take(Kind kind) {
    if (peek(0).kind() != kind) {
      throw unexpected();
    }
    return take().text();
  }

  /** Takes these words or signs if they come next, in any letter case. */
  boolean accept(String... texts) {
    for (int i = 0; i < texts.length; i++) {
      Token token = peek(i);
      if ((token.kind() != Kind.WORD && token.kind() != Kind.SIGN)
          || !token.text().equalsIgnoreCase(texts[i])) {
        return false;
      }
    }
    next += texts.length;
    return true;
  }

  /** Takes one of several if it comes next, and returns it. */
  Optional<String> acceptAny(String... texts) {
    return Stream.of(texts).filter(this::accept).findFirst();
  }

  void expect(String text) {
    if (!accept(text)) {
      throw unexpected();
    }
  }

  PipelineException unexpected() {
    return peek(0).kind() == Kind.END
        ? new PipelineException("ends too early")
        : new PipelineException("has '" + peek(0).text() + "' where it is not supported");
  }
}
