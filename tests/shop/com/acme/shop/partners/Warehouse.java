package com.acme.shop.partners;

import static com.acme.truth.Incident.SLOW_NETTY_CALL;

import com.acme.truth.Truth;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.ChannelPool;
import io.netty.channel.pool.SimpleChannelPool;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AttributeKey;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Called through Netty, whose event loop reads the socket. */
public final class Warehouse {
    private static final AttributeKey<CompletableFuture<Integer>> ANSWER = AttributeKey.valueOf("answer");
    private static final ChannelPool CHANNELS = new SimpleChannelPool(
        new Bootstrap().group(new NioEventLoopGroup(2)).channel(NioSocketChannel.class).remoteAddress("127.0.0.1", Partner.PORT),
        new AbstractChannelPoolHandler() {
            @Override
            public void channelCreated(Channel channel) {
                channel.pipeline().addLast(new HttpClientCodec(), new HttpObjectAggregator(1024), new Reader());
            }
        });

    private static final class Reader extends SimpleChannelInboundHandler<FullHttpResponse> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            context.channel().attr(ANSWER).get().complete(Integer.valueOf(response.content().toString(StandardCharsets.UTF_8)));
        }
    }

    public static int stock(int order) throws Exception {
        try (var truth = Truth.of(SLOW_NETTY_CALL)) {
            Channel channel = CHANNELS.acquire().get();
            try {
                CompletableFuture<Integer> answer = new CompletableFuture<>();
                channel.attr(ANSWER).set(answer);
                channel.writeAndFlush(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/stock/" + order));
                return answer.get(5, TimeUnit.SECONDS);
            } finally {
                CHANNELS.release(channel);
            }
        }
    }
}
