// The copy of libsignal that the mock uses. Objects of another copy would be refused.
const mockRequire = require('node:module').createRequire(require.resolve('@signalapp/mock-server'));

module.exports = { ...mockRequire('@signalapp/libsignal-client'), ...mockRequire('@signalapp/libsignal-client/zkgroup') };
