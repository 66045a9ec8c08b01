package org.asamk.signal.manager.config;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import okhttp3.Interceptor;
import org.asamk.signal.manager.api.ServiceEnvironment;
import org.signal.libsignal.net.Network;
import org.signal.libsignal.protocol.ecc.ECPublicKey;
import org.whispersystems.signalservice.api.push.TrustStore;
import org.whispersystems.signalservice.internal.configuration.*;

/** Goes before signal-cli's class of this name on the class path, and points every address at the mock server. */
class LiveConfig {
    static ServiceEnvironmentConfig getServiceEnvironmentConfig(List<Interceptor> interceptors) {
        var mock = new Properties();
        try (var in = URI.create(System.getProperty("interop.control") + "/parameters").toURL().openStream()) {
            mock.load(in);
            var url = mock.getProperty("url");
            var trust = Certificate.of(bytes(mock, "certificate"));
            var cdn = new SignalCdnUrl[]{new SignalCdnUrl(url, trust)};
            var service = new SignalServiceConfiguration(
                    new SignalServiceUrl[]{new SignalServiceUrl(url, trust)},
                    Map.of(0, cdn, 2, cdn, 3, new SignalCdnUrl[]{new SignalCdnUrl(url + "/cdn3", trust)}),
                    new SignalStorageUrl[]{new SignalStorageUrl(url + "/storageService", trust)},
                    new SignalCdsiUrl[]{new SignalCdsiUrl(url, trust)},
                    new SignalSvr2Url[]{new SignalSvr2Url(url, trust, null, null)},
                    interceptors, Optional.empty(), Optional.empty(), Optional.empty(),
                    bytes(mock, "groupParams"), bytes(mock, "genericParams"), bytes(mock, "backupParams"), false);
            return new ServiceEnvironmentConfig(ServiceEnvironment.LIVE, Network.Environment.STAGING, service,
                    new ECPublicKey(bytes(mock, "trustRoot")), "00", List.of("00"));
        } catch (Exception e) {
            throw new AssertionError("can't configure signal-cli for the mock server", e);
        }
    }

    private static byte[] bytes(Properties properties, String name) {
        return Base64.getDecoder().decode(properties.getProperty(name));
    }

    /** The mock's certificate authority, as the BKS key store that signal-cli reads. */
    private record Certificate(byte[] keyStore) implements TrustStore {
        private static final String PASSWORD = "mock";

        static Certificate of(byte[] pem) throws GeneralSecurityException, IOException {
            var store = KeyStore.getInstance("BKS");
            store.load(null);
            store.setCertificateEntry("mock",
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(pem)));
            var out = new ByteArrayOutputStream();
            store.store(out, PASSWORD.toCharArray());
            return new Certificate(out.toByteArray());
        }

        @Override
        public InputStream getKeyStoreInputStream() {
            return new ByteArrayInputStream(keyStore);
        }

        @Override
        public String getKeyStorePassword() {
            return PASSWORD;
        }
    }
}
