# Describes the container and its JVMs. It only reads.
for tool in cat chmod dd grep head ls od readlink rm sha256sum sleep stat uname; do
  command -v $tool >/dev/null || { echo "has no $tool" >&2; exit 127; }
done
exec 2>/dev/null
part machine; uname -m
part status; cat /proc/self/status
part cgroup; cat /proc/self/cgroup
command -v gzip >/dev/null && part gzip
for process in /proc/[0-9]*; do
  pid=${process#/proc/}
  read -r name <"$process/comm" || continue
  # The JDK's tools are JVMs too.
  case $name in jcmd | jfr | jinfo | jmap | jps | jstack | jstat) continue ;; esac
  if program=$(readlink "$process/exe"); then
    grep -qE 'libjvm|libj9' "$process/maps" || continue
    part "$pid.maps"; grep -E 'libjvm|libj9|hsperfdata|libc-|ld-musl|libjetlag' "$process/maps"
    part "$pid.threads"; cat "$process"/task/*/comm
    part "$pid.sockets"; grep java_pid "$process/net/unix"
    part "$pid.jcmd"
    for jcmd in "${program%/*}/jcmd" "${program%/*}/../../bin/jcmd" "$(command -v jcmd)"; do
      [ -x "$jcmd" ] && printf %s "$jcmd" && break
    done
  elif [ "$name" != java ]; then
    # Of another user's process, little but the name can be read.
    continue
  fi
  for file in stat status cmdline environ cgroup mountinfo; do
    part "$pid.$file"; cat "$process/$file"
  done
done
true
