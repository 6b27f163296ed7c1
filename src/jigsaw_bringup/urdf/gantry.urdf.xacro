<?xml version="1.0"?>
<!-- A schematic gantry. The launch file gives every argument from the machine file, in metres. -->
<robot name="jigsaw_gantry" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="x" value="$(arg travel_x)"/>
  <xacro:property name="y" value="$(arg travel_y)"/>
  <xacro:property name="width" value="$(arg travel_width)"/>
  <xacro:property name="depth" value="$(arg travel_depth)"/>
  <xacro:property name="z_low" value="$(arg z_low)"/>
  <xacro:property name="z_high" value="$(arg z_high)"/>
  <xacro:property name="beam" value="0.03"/>
  <xacro:property name="rim" value="0.05"/>
  <xacro:property name="beam_z" value="${z_high + 0.06}"/>

  <material name="table"><color rgba="0.2 0.2 0.22 1"/></material>
  <material name="staging"><color rgba="0.2 0.24 0.34 1"/></material>
  <material name="assembly"><color rgba="0.2 0.3 0.24 1"/></material>
  <material name="metal"><color rgba="0.8 0.8 0.83 1"/></material>
  <material name="head"><color rgba="0.9 0.35 0.2 1"/></material>

  <xacro:macro name="box" params="at size material">
    <visual>
      <origin xyz="${at}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="slide" params="name parent child axis low high speed">
    <joint name="${name}" type="prismatic">
      <parent link="$(arg prefix)${parent}"/>
      <child link="$(arg prefix)${child}"/>
      <axis xyz="${axis}"/>
      <limit lower="${low}" upper="${high}" velocity="${speed}" effort="0"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="area" params="name centre size">
    <link name="$(arg prefix)${name}">
      <xacro:box at="0 0 -0.001" size="${size} 0.002" material="${name}"/>
    </link>
    <joint name="${name}_on_table" type="fixed">
      <parent link="$(arg prefix)table"/>
      <child link="$(arg prefix)${name}"/>
      <origin xyz="${centre} 0"/>
    </joint>
  </xacro:macro>

  <link name="$(arg prefix)table">
    <xacro:box at="${x} ${y} -0.012" size="${width + 3 * rim} ${depth + 3 * rim} 0.02" material="table"/>
    <xacro:box at="${x - width / 2 - rim} ${y} ${beam / 2}" size="${beam} ${depth} ${beam}" material="metal"/>
    <xacro:box at="${x + width / 2 + rim} ${y} ${beam / 2}" size="${beam} ${depth} ${beam}" material="metal"/>
  </link>
  <xacro:area name="staging" centre="$(arg staging_x) $(arg staging_y)" size="$(arg staging_width) $(arg staging_depth)"/>
  <xacro:area name="assembly" centre="$(arg assembly_x) $(arg assembly_y)" size="$(arg assembly_width) $(arg assembly_depth)"/>

  <link name="$(arg prefix)bridge">
    <xacro:box at="${x} ${beam} ${beam_z}" size="${width + 2 * rim + beam} ${beam} ${beam}" material="metal"/>
    <xacro:box at="${x - width / 2 - rim} ${beam} ${beam_z / 2}" size="${beam} ${beam} ${beam_z}" material="metal"/>
    <xacro:box at="${x + width / 2 + rim} ${beam} ${beam_z / 2}" size="${beam} ${beam} ${beam_z}" material="metal"/>
  </link>
  <xacro:slide name="y" parent="table" child="bridge" axis="0 1 0"
               low="${y - depth / 2}" high="${y + depth / 2}" speed="$(arg xy_speed)"/>

  <link name="$(arg prefix)carriage">
    <xacro:box at="0 ${beam / 2} ${beam_z}" size="0.05 0.06 0.05" material="head"/>
  </link>
  <xacro:slide name="x" parent="bridge" child="carriage" axis="1 0 0"
               low="${x - width / 2}" high="${x + width / 2}" speed="$(arg xy_speed)"/>

  <link name="$(arg prefix)ram">
    <xacro:box at="0 0 ${0.03 + beam_z / 2}" size="0.012 0.012 ${beam_z}" material="metal"/>
    <xacro:box at="0 0 0.015" size="0.005 0.005 0.03" material="head"/>
  </link>
  <xacro:slide name="z" parent="carriage" child="ram" axis="0 0 1"
               low="${z_low}" high="${z_high}" speed="$(arg z_speed)"/>

  <!-- The turn is stamped apart from x, y and z, so a shape here would trail behind a fast move. -->
  <link name="$(arg prefix)spindle"/>
  <joint name="turn" type="continuous">
    <parent link="$(arg prefix)ram"/>
    <child link="$(arg prefix)spindle"/>
    <axis xyz="0 0 1"/>
  </joint>
</robot>
