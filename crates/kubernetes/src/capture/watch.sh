# The state of a recording. $1 is the JVM's pid, $2 the capture's prefix, $3 JFR's repository, and $4 the
# name from which its chunks are wanted. $5 and $6 are the same for the agent.
exec 2>/dev/null
root=/proc/$1/root
part stat; cat "/proc/$1/stat"
part log; cat "$2.log"
part size; stat -c %s "$2.jfr"
part disks; stat -f -c '%a %S %T' "$root/tmp/" "$root${3:-/tmp}/"
chunks() {
  [ -n "$2" ] || return
  # JDK 8 and 11 call the chunk that they are writing `.part`.
  for chunk in "$root$2"/*.jfr "$root$2"/*.part; do
    name=${chunk##*/}
    [ "$name" \< "$3" ] || [ ! -f "$chunk" ] && continue
    part "$1 $name"; stat -c %s "$chunk"; od -An -v -tx1 -N68 "$chunk"
  done
}
chunks recorder "$3" "$4"
chunks agent "$5" "$6"
true
