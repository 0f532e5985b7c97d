//! Packages that are known not to be the application's own.

#[rustfmt::skip]
const LIBRARIES: &[&str] = &[
    "akka.", "brave.", "cats.", "ch.qos.", "clojure.", "co.elastic.", "com.alibaba.", "com.amazonaws.",
    "com.arjuna.", "com.azure.", "com.bea.", "com.codahale.", "com.couchbase.", "com.ctc.",
    "com.datadog.appsec.", "com.datadog.ddwaf.", "com.datadog.debugger.", "com.datadog.iast.",
    "com.datadog.profiling.", "com.datadoghq.", "com.datastax.", "com.dynatrace.", "com.esotericsoftware.",
    "com.fasterxml.", "com.github.benmanes.", "com.github.luben.", "com.google.", "com.hazelcast.",
    "com.ibm.db2.", "com.ibm.icu.", "com.ibm.mq.", "com.ibm.websphere.", "com.ibm.ws.", "com.intellij.",
    "com.jcraft.", "com.linecorp.armeria.", "com.lmax.", "com.mchange.", "com.microsoft.sqlserver.",
    "com.mongodb.", "com.mysql.", "com.netflix.", "com.newrelic.", "com.nimbusds.", "com.oracle.",
    "com.rabbitmq.", "com.squareup.", "com.sun.", "com.thoughtworks.xstream.", "com.twitter.",
    "com.typesafe.", "com.yammer.", "com.zaxxer.", "datadog.", "feign.", "graphql.", "groovy.",
    "groovyjarjar", "io.dropwizard.", "io.github.resilience4j.", "io.grpc.", "io.helidon.", "io.javalin.",
    "io.jsonwebtoken.", "io.ktor.", "io.lettuce.", "io.micrometer.", "io.micronaut.", "io.netty.",
    "io.opentelemetry.", "io.prometheus.", "io.pyroscope.", "io.quarkus.", "io.r2dbc.", "io.reactivex.",
    "io.sentry.", "io.smallrye.", "io.undertow.", "io.vertx.", "it.unimi.", "jakarta.", "javafx.",
    "javassist.", "javax.", "junit.", "kotlin.", "kotlinx.", "liquibase.", "net.bytebuddy.", "net.jpountz.",
    "net.sf.", "okhttp3.", "okio.", "one.profiler.", "oracle.", "org.HdrHistogram.", "org.agrona.",
    "org.apache.", "org.aspectj.", "org.bouncycastle.", "org.bson.", "org.codehaus.", "org.eclipse.",
    "org.elasticsearch.", "org.flywaydb.", "org.glassfish.", "org.graalvm.", "org.gradle.", "org.h2.",
    "org.hibernate.", "org.hsqldb.", "org.infinispan.", "org.jboss.", "org.jctools.", "org.jgroups.",
    "org.joda.", "org.jooq.", "org.json.", "org.junit.", "org.mariadb.", "org.mockito.", "org.objectweb.",
    "org.openjdk.", "org.postgresql.", "org.quartz.", "org.redisson.", "org.rocksdb.", "org.slf4j.",
    "org.springframework.", "org.sqlite.", "org.testng.", "org.thymeleaf.", "org.wildfly.", "org.xerial.",
    "org.xnio.", "org.yaml.", "play.", "reactor.", "redis.clients.", "retrofit2.", "scala.",
    "software.amazon.", "tools.jackson.", "weblogic.",
];

/// Libraries that are programs in their own right, when one of them is the main class.
const PROGRAMS: [&str; 9] = [
    "com.intellij.idea.",
    "com.sun.tools.",
    "org.apache.activemq.",
    "org.apache.cassandra.",
    "org.apache.hadoop.",
    "org.apache.pulsar.",
    "org.apache.zookeeper.",
    "org.elasticsearch.",
    "org.h2.",
];

pub(crate) fn is_library(class: &str) -> bool {
    LIBRARIES.iter().any(|prefix| class.starts_with(prefix))
}

pub(crate) fn program_of(main_class: &str) -> Option<&'static str> {
    PROGRAMS.into_iter().find(|prefix| main_class.starts_with(prefix))
}
