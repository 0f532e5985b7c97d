# Ends the earlier readers of the capture $1, which a broken connection leaves blocked for ever. Then, given
# more, sends $5 blocks of $3 bytes from block $4 of the file $2, through the command that follows.
capture=$1
end_readers() {
  for environment in $(grep -ls "JETLAG_READER=$capture" /proc/[0-9]*/environ); do
    process=${environment%/*}
    kill "${process#/proc/}"
  done
}
exec 2>/dev/null
end_readers
[ $# -gt 5 ] || exit 0
path=$2 block=$3 skip=$4 count=$5
shift 5
# In case the client is killed. One that is only slow asks for the rest.
JETLAG_READER=$capture sleep 120 >/dev/null &
timer=$!
{
  JETLAG_READER=$capture dd "if=$path" "bs=$block" "skip=$skip" "count=$count" | JETLAG_READER=$capture "$@"
  kill $timer
} &
wait $timer && end_readers
wait
