package gate;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.zip.Deflater;

/** Parses, compresses, signs and encodes messages. Much of it is native code and intrinsics. */
public class Messages extends Program {
    static final String EVENT = "{\"user\":4711,\"action\":\"checkout\",\"items\":[1,2,3]}";
    final ObjectMapper mapper = new ObjectMapper();
    final Deflater deflater = new Deflater();
    final byte[] batch, packed = new byte[1 << 16];

    public Messages() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 400; i++) text.append(EVENT).append(i * 7919);
        batch = text.toString().getBytes(StandardCharsets.UTF_8);
    }

    long round(int size) throws Exception {
        return planted(size) + compress() + sign() + encode();
    }

    long planted(int size) throws Exception {
        long fields = 0;
        for (int i = 0; i < size; i++) fields += mapper.readTree(EVENT).size();
        return fields;
    }

    long compress() {
        deflater.reset();
        deflater.setInput(batch);
        deflater.finish();
        return deflater.deflate(packed);
    }

    long sign() throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-512");
        for (int i = 0; i < 4; i++) digest.update(batch);
        return digest.digest()[0];
    }

    long encode() {
        return Base64.getMimeDecoder().decode(Base64.getMimeEncoder().encodeToString(batch)).length;
    }
}
