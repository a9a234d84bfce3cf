# Sourced by the run scripts, which set $root.

# Builds a module and what it needs, unless nothing has changed since the last time.
build() {
  local stamp="$root/$1/target/built"
  if [[ ! -f $stamp || -n $(find "$root" \( -name pom.xml -o -path '*/src/main/*' \) -newer "$stamp" -print -quit) ]]; then
    echo "Building $1 ..." >&2
    mvn --batch-mode --quiet --file "$root/pom.xml" -Dquick -Dmaven.test.skip --projects "$1" --also-make "${@:2}" package >&2
    touch "$stamp"
  fi
}

classpath() {
  echo "$root/$1/target/classes:$(cat "$root/$1/target/classpath")"
}
