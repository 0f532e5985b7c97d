// Other native code in a JVM: an agent that takes the sampling of allocations, and a method that waits in `poll`.
#include <jvmti.h>
#include <poll.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *options, void *reserved) {
    jvmtiEnv *jvmti;
    jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
    (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_11);
    return (*jvmti)->AddCapabilities(jvmti, &wanted);
}

JNIEXPORT jboolean JNICALL Java_workloads_Polling_poll(JNIEnv *environment, jclass class) {
    return poll(NULL, 0, 1) == 0;
}
