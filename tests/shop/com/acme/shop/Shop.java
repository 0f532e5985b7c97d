package com.acme.shop;

import com.acme.shop.catalog.Catalog;
import com.acme.shop.partners.Partner;
import com.acme.shop.web.Storefront;
import com.acme.truth.Incident;
import com.acme.truth.Truth;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Instant;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** Prints its pid and URL once it serves. It answers each line "FROM TO" with the truth, and ends with its input. */
public final class Shop {
    public static void main(String[] arguments) throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        Truth.start();
        Catalog.load();
        if (Incident.SLOW_START.isOn()) Catalog.preload();
        int port = serve();
        Partner.uri("/register?" + port).toURL().openStream().close();

        ObjectMapper json = new ObjectMapper();
        System.out.println(json.writeValueAsString(Map.of("pid", ProcessHandle.current().pid(), "url", "http://127.0.0.1:" + port)));
        BufferedReader questions = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = questions.readLine()) != null; ) {
            String[] times = line.split(" ");
            System.out.println(json.writeValueAsString(Truth.between(Instant.parse(times[0]), Instant.parse(times[1]))));
        }
        System.exit(0);
    }

    private static int serve() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(System.getProperty("shop.folder"));
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("useVirtualThreads", System.getProperty("shop.virtual"));
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "storefront", new Storefront()).addMapping("/*");
        tomcat.start();
        return connector.getLocalPort();
    }
}
