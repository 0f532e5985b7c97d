# What a container's files take, in KiB, a line each. $1 is the path to its root. If $2 is the time of its start, the
# first line is for its writable layer. The others are for the folders that follow, with `-` for one that is closed.
root=$1 began=$2
shift 2
export LC_ALL=C
describe_files() {
  if command -v find >/dev/null; then
    find "$root/" -xdev -exec stat -c '%Z %Y %b' {} +
  else
    du -ax "$root/" | {
      while read -r _ path; do
        set -- "$@" "$path"
        [ $# -lt 200 ] || { stat -c '%Z %Y %b' "$@"; set --; }
      done
      stat -c '%Z %Y %b' "$@"
    }
  fi
}
# The layer cannot be seen from inside, but it holds the files that have changed since the start. The image may have
# been unpacked in the same second, and its files have older times of writing.
[ -z "$began" ] || describe_files 2>/dev/null | {
  sum=-
  while read -r changed written blocks; do
    [ $sum != - ] || sum=0
    [ "$changed" -gt "$began" ] || [ "$written" -ge $((began - 2)) ] && sum=$((sum + blocks / 2))
  done
  echo $sum
}
for folder; do
  answer=$(du -skx "$root$folder/" 2>&1)
  case $answer in
    *"Permission denied"*) echo - ;;
    # A file that vanishes meanwhile adds a complaint.
    *) echo "$answer" | { size=-; while read -r first _; do size=$first; done; echo "$size"; } ;;
  esac
done
