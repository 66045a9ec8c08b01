package org.whispersystems.signalservice.api.cds;

import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import org.signal.libsignal.net.Network;
import org.signal.libsignal.zkgroup.profiles.ProfileKey;
import org.whispersystems.signalservice.api.NetworkResult;
import org.whispersystems.signalservice.api.push.ServiceId;
import org.whispersystems.signalservice.api.websocket.SignalWebSocket;

/**
 * Stands in for contact discovery, whose host is fixed inside libsignal. Like Signal's service, it gives everybody a
 * number's PNI, and its ACI (the UUID) only to a caller who holds that person's profile key.
 */
public final class CdsApi {
    public CdsApi(SignalWebSocket.AuthenticatedWebSocket socket) {}

    public NetworkResult<CdsiV2Service.Response> getRegisteredUsers(Set<String> oldNumbers, Set<String> newNumbers,
            Map<ServiceId, ProfileKey> profileKeys, Optional<byte[]> token, Long timeout, Network network,
            Consumer<byte[]> saveToken) {
        var directory = new Properties();
        try (var in = URI.create(System.getProperty("interop.control") + "/directory").toURL().openStream()) {
            directory.load(in);
        } catch (IOException e) {
            return new NetworkResult.NetworkError<>(e);
        }
        var found = new HashMap<String, CdsiV2Service.ResponseItem>();
        for (var number : directory.stringPropertyNames()) {
            if (oldNumbers.contains(number) || newNumbers.contains(number)) {
                var ids = directory.getProperty(number).split(" ");
                var aci = Optional.of(ServiceId.ACI.parseOrThrow(ids[0])).filter(profileKeys::containsKey);
                found.put(number, new CdsiV2Service.ResponseItem(ServiceId.PNI.parseOrThrow(ids[1]), aci));
            }
        }
        saveToken.accept(new byte[]{1});
        return new NetworkResult.Success<>(new CdsiV2Service.Response(found, 0));
    }
}
