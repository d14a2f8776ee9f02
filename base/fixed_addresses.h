/*
 * Fingerprints cover pointers, so processes can share them only if these things lie at the same
 * addresses in each. They are wishes: where one is not granted, equal states merely look distinct.
 */
#ifndef BASE_FIXED_ADDRESSES_H
#define BASE_FIXED_ADDRESSES_H

#define PROTOCOL_ADDRESS_TEXT "0x200000000000"
#define AGENT_STACK_ADDRESS ((void *)0x210000000000)
#define BUFFERS_ADDRESS ((void *)0x220000000000)
#define STATE_HEAP_ADDRESS ((void *)0x2f0000000000)

#endif
