package workloads;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * Two threads wait in selectors. The server owes one of them an answer, and has answered the other. It prints the
 * server's port, and then behaves as {@link Resident}.
 */
public final class Selecting {
    public static void main(String[] arguments) throws Exception {
        try (ServerSocketChannel server = ServerSocketChannel.open()) {
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            SocketChannel asking = SocketChannel.open(server.getLocalAddress()), silent = server.accept();
            SocketChannel answered = SocketChannel.open(server.getLocalAddress()), prompt = server.accept();
            asking.write(ByteBuffer.allocate(1));
            answered.write(ByteBuffer.allocate(1));
            // The kernel times what a socket sends and receives in ticks.
            Thread.sleep(30);
            prompt.write(ByteBuffer.allocate(1));
            answered.read(ByteBuffer.allocate(1));
            Threads.start("asking", () -> select(asking));
            Threads.start("answered", () -> select(answered));
            System.out.println(server.socket().getLocalPort());
            Resident.main(arguments);
            silent.close();
            prompt.close();
        }
    }

    private static void select(SocketChannel channel) throws Exception {
        Selector selector = Selector.open();
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        selector.select();
    }
}
