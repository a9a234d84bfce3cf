package dev.flinkpipelines.internal.expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.function.TriFunction;

/** Parses an expression by recursive descent, from the operators that bind least. */
final class Parser {
  private static final int MAX_DEPTH = 100;
  private static final Set<String> NILADIC =
      Set.of("current_date", "current_timestamp", "current_time", "current_user", "interval");

  private final Tokens tokens;
  private final Expression.Columns columns;
  private int depth;

  Parser(String sql, Expression.Columns columns) {
    this.tokens = new Tokens(sql);
    this.columns = columns;
  }

  Expression whole() {
    Expression whole = expression();
    tokens.take(Tokens.Kind.END);
    return whole;
  }

  private Expression expression() {
    return Predicates.any(several("OR", () -> Predicates.all(several("AND", this::negation))));
  }

  private List<Expression> several(String separator, Supplier<Expression> part) {
    List<Expression> parts = new ArrayList<>();
    do {
      parts.add(part.get());
    } while (tokens.accept(separator));
    return parts;
  }

  private Expression nested(Supplier<Expression> part) {
    if (++depth > MAX_DEPTH) {
      throw Expression.unsupported("is nested more than " + MAX_DEPTH + " levels deep");
    }
    Expression parsed = part.get();
    depth--;
    return parsed;
  }

  private Expression negation() {
    return tokens.acceptAny("NOT", "!").isPresent()
        ? Predicates.not(nested(this::negation))
        : predicate();
  }

  private Expression predicate() {
    Expression value = comparison();
    boolean isTest = tokens.accept("IS");
    boolean isNegated = tokens.accept("NOT");
    Expression predicate;
    if (isTest) {
      predicate = test(value);
    } else if (tokens.accept("BETWEEN")) {
      Expression above = Predicates.compare(">=", value, comparison());
      tokens.expect("AND");
      predicate = Predicates.all(List.of(above, Predicates.compare("<=", value, comparison())));
    } else if (tokens.accept("IN", "(")) {
      predicate = Predicates.in(value, closed(several(",", () -> nested(this::expression))));
    } else if (tokens.accept("LIKE")) {
      String pattern = comparison().literalText("a pattern");
      predicate =
          TextFunctions.like(
              value, pattern, tokens.accept("ESCAPE") ? tokens.take(Tokens.Kind.STRING) : "\\");
    } else if (isNegated) {
      throw tokens.unexpected();
    } else {
      return value;
    }
    return isNegated ? Predicates.not(predicate) : predicate;
  }

  private Expression test(Expression value) {
    if (tokens.accept("DISTINCT", "FROM")) {
      return Predicates.not(Predicates.same(value, comparison()));
    }
    String word = tokens.acceptAny("NULL", "TRUE", "FALSE").orElseThrow(tokens::unexpected);
    return word.equals("NULL")
        ? Predicates.isNull(value)
        : Predicates.same(value, Literals.word(word));
  }

  private Expression comparison() {
    return chain(
        this::sum, Predicates::compare, "=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>");
  }

  private Expression sum() {
    return chain(
        this::product,
        (sign, left, right) ->
            sign.equals("||")
                ? TextFunctions.concat(List.of(left, right))
                : Arithmetic.of(sign, left, right),
        "+",
        "-",
        "||");
  }

  private Expression product() {
    return chain(this::unary, Arithmetic::of, "*", "/", "%", "DIV");
  }

  /** Each link makes the expression one level deeper. */
  private Expression chain(
      Supplier<Expression> operand,
      TriFunction<String, Expression, Expression, Expression> link,
      String... signs) {
    int before = depth;
    Expression result = operand.get();
    for (Optional<String> sign = tokens.acceptAny(signs);
        sign.isPresent();
        sign = tokens.acceptAny(signs)) {
      result = link.apply(sign.get(), result, nested(operand));
      depth++;
    }
    depth = before;
    return result;
  }

  private Expression unary() {
    Expression value;
    if (tokens.peek(1).kind() == Tokens.Kind.NUMBER && tokens.accept("-")) {
      value = Literals.number("-" + tokens.take().text());
    } else if (tokens.accept("-")) {
      return Arithmetic.negate(nested(this::unary));
    } else {
      value = tokens.accept("+") ? nested(this::unary) : nested(this::primary);
    }
    int before = depth;
    while (tokens.accept("::")) {
      Expression inner = value;
      value = nested(() -> SparkCasts.cast(inner, type()));
      depth++;
    }
    depth = before;
    return value;
  }

  private Expression primary() {
    Tokens.Token token = tokens.peek(0);
    String word = token.kind() == Tokens.Kind.WORD ? token.text().toLowerCase(Locale.ROOT) : "";
    if (token.kind() == Tokens.Kind.NUMBER) {
      return Literals.number(tokens.take().text());
    } else if (token.kind() == Tokens.Kind.STRING) {
      var text = new StringBuilder();
      while (tokens.peek(0).kind() == Tokens.Kind.STRING) {
        text.append(tokens.take().text());
      }
      return Literals.text(text.toString());
    } else if (tokens.accept("(")) {
      return closed(expression());
    } else if (tokens.acceptAny("NULL", "TRUE", "FALSE").isPresent()) {
      return Literals.word(word);
    } else if (tokens.accept("CASE")) {
      return choice();
    } else if (!word.isEmpty() && tokens.accept(word, "(")) {
      return closed(call(word));
    } else if (word.matches("date|timestamp(_ltz|_ntz)?")
        && tokens.peek(1).kind() == Tokens.Kind.STRING) {
      LogicalType type = type();
      return SparkCasts.cast(Literals.text(tokens.take().text()), type);
    } else if (NILADIC.contains(word) && (!word.equals("interval") || isValue(tokens.peek(1)))) {
      throw Expression.unsupported("uses " + word.toUpperCase(Locale.ROOT));
    }
    List<String> path = new ArrayList<>();
    do {
      path.add(
          tokens.take(
              tokens.peek(0).kind() == Tokens.Kind.NAME ? Tokens.Kind.NAME : Tokens.Kind.WORD));
    } while (tokens.accept("."));
    return columns.find(path);
  }

  private static boolean isValue(Tokens.Token token) {
    return token.kind() == Tokens.Kind.NUMBER || token.kind() == Tokens.Kind.STRING;
  }

  private <P> P closed(P part) {
    tokens.expect(")");
    return part;
  }

  private Expression call(String name) {
    if (name.equals("extract")) {
      String field = tokens.take().text();
      tokens.expect("FROM");
      return TimeFunctions.extract(field, expression());
    } else if (name.equals("cast")) {
      Expression value = expression();
      tokens.expect("AS");
      return SparkCasts.cast(value, type());
    }
    Function<List<Expression>, Expression> function = Functions.named(name);
    List<Expression> arguments = new ArrayList<>(List.of(expression()));
    while (tokens.accept(",")
        || (name.startsWith("substr") && tokens.acceptAny("FROM", "FOR").isPresent())) {
      arguments.add(expression());
    }
    return function.apply(arguments);
  }

  private Expression choice() {
    boolean hasSubject = !tokens.accept("WHEN");
    Expression subject = hasSubject ? expression() : null;
    if (hasSubject) {
      tokens.expect("WHEN");
    }
    List<Expression> conditions = new ArrayList<>();
    List<Expression> results = new ArrayList<>();
    do {
      conditions.add(
          subject == null ? expression() : Predicates.compare("=", subject, expression()));
      tokens.expect("THEN");
      results.add(expression());
    } while (tokens.accept("WHEN"));
    results.add(tokens.accept("ELSE") ? expression() : Literals.word("null"));
    tokens.expect("END");
    return Predicates.choose(conditions, results);
  }

  private LogicalType type() {
    String name = tokens.take(Tokens.Kind.WORD).toUpperCase(Locale.ROOT);
    if (!name.matches("DECIMAL|DEC|NUMERIC")) {
      return SparkTypes.named(name).orElseThrow(() -> Expression.unsupported("casts to " + name));
    } else if (!tokens.accept("(")) {
      return new DecimalType();
    }
    int precision = Integer.parseInt(tokens.take(Tokens.Kind.NUMBER));
    return closed(
        new DecimalType(
            precision, tokens.accept(",") ? Integer.parseInt(tokens.take(Tokens.Kind.NUMBER)) : 0));
  }
}
