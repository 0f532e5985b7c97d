# The state of a recording. $1 is the JVM's pid, $2 the capture's prefix, $3 JFR's repository, and $4 the
# name from which its chunks are wanted.
exec 2>/dev/null
root=/proc/$1/root
part stat; cat "/proc/$1/stat"
part log; cat "$2.log"
part size; stat -c %s "$2.jfr"
part disks; stat -f -c '%a %S %T' "$root/tmp/" "$root${3:-/tmp}/"
[ -n "$3" ] || exit 0
# JDK 8 and 11 call the chunk that they are writing `.part`.
for chunk in "$root$3"/*.jfr "$root$3"/*.part; do
  name=${chunk##*/}
  [ "$name" \< "$4" ] || [ ! -f "$chunk" ] && continue
  part "chunk $name"; stat -c %s "$chunk"; od -An -v -tx1 -N68 "$chunk"
done
true
