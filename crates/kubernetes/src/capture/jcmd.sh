# Runs jcmd, unless that has become unsafe. $1 is the JVM's pid, $2 its start time, $3 a socket that must
# exist, $4 our prefix if the recorder must never have run, and $5 the deadline in seconds. The rest is the
# command.
pid=$1 start=$2 socket=$3 prefix=$4 deadline=$5
shift 5
start_of() { stat=$(cat "/proc/$pid/stat") && set -- ${stat##*") "} && [ "$1" != Z ] && shift 19 && echo "$1"; }
# The attach signal would kill another process with this pid, such as the JVM of a restarted container.
[ "$(start_of 2>/dev/null)" = "$start" ] || exit 10
# Without the socket, jcmd would signal again, and the JVM might print its threads.
[ -z "$socket" ] || [ -S "$socket" ] || exit 11
if [ -n "$prefix" ]; then
  grep -qs '^JFR ' "/proc/$pid"/task/*/comm && exit 0
  # Another capture may be about to start the recorder.
  for file in /tmp/jetlag-*; do
    case $file in "$prefix".*) ;; *) exit 0 ;; esac
  done
fi
# These are the application's, and may ask for a large heap, an agent or a port.
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS OPENJ9_JAVA_OPTIONS IBM_JAVA_OPTIONS
"$@" 2>&1 &
jcmd=$!
ticks=0
while kill -0 $jcmd 2>/dev/null; do
  [ $ticks -lt $((deadline * 10)) ] || { kill -KILL $jcmd; wait; exit 12; }
  sleep 0.1 2>/dev/null || { sleep 1; ticks=$((ticks + 9)); }
  ticks=$((ticks + 1))
done
