<?xml version="1.0" encoding="UTF-8"?>
<!-- No shared memory: its ports collide between containers that share /dev/shm, and nodes then go unheard. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <sendBufferSize>4194304</sendBufferSize>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="jigsaw" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <!-- These sum to the standard ports. They move the graph reader's own port, from just below portBase, away
           from those of other programs, which would take one of ours for free because its shared memory is. -->
      <port>
        <portBase>7000</portBase>
        <offsetd0>400</offsetd0>
        <offsetd1>410</offsetd1>
        <offsetd2>401</offsetd2>
        <offsetd3>411</offsetd3>
      </port>
      <builtin>
        <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
        <discovery_config>
          <leaseDuration><sec>10</sec></leaseDuration>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- Fragments of a photo that overflow a socket are sent again at the next heartbeat. -->
  <data_writer profile_name="jigsaw" is_default_profile="true">
    <times><heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
